"""What a network reads: word vectors, characters, wordpieces, cached features, batches."""
