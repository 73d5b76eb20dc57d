"""The full-text index and the embeddings. No other package imports Tantivy."""
