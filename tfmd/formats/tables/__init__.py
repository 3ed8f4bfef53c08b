"""CSV, TSV and Parquet: a document for each row in, and a mention or entity for each row out."""
