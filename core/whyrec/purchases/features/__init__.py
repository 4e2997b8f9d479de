"""From purchases to a model's input: windows, histories, facts and their encoding."""
