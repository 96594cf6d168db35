"""Speech to text: the models and services, and the choice among them."""
