"""The settings: their model, where they come from, and their JSON schema."""
