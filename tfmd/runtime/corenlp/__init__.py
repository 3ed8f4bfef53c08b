"""Stanford CoreNLP, an outside program that is fetched when it is first needed."""
