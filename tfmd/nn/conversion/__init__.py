"""Networks to and from the files of LiteRT, TF Serving and dali-md."""
