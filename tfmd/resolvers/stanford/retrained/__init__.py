"""The neural mention ranker of Clark and Manning (2016), trained onward from its release."""
