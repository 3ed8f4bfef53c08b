"""The formats that corpora are published in, which give one token after another."""
