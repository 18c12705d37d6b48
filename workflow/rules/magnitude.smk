# Rules that train and score magnitude models.
