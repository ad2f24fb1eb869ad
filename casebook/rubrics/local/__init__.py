"""The judge that needs no API key: small pretrained models in this process."""
