"""What a language model is asked, and how far its answers are believed."""
