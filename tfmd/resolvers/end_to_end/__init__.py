"""The end-to-end resolver of Lee, He and Zettlemoyer (2018)."""
