"""What a solver is told: the templates, and the conversations that are built from them."""
