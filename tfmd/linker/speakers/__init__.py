"""The ranker that gives each quotation a speaker and an addressee."""
