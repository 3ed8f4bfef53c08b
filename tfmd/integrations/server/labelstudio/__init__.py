"""Label Studio's ML backend."""
