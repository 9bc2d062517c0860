"""What is fixed before anything is scored. It knows nothing of sleep."""
