"""Class statistics that Fisher's discriminant, GDA and naive Bayes share."""
