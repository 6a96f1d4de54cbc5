"""Fine-tuning the matcher on recordings that users made."""
