"""Result folders and their format versions."""
