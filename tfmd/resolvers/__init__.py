"""The coreference systems that the two papers try their detectors on."""
