"""Photos in words: an image-and-text encoder, a vocabulary, and which of its phrases a photo shows."""
