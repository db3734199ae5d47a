"""The virtual GPU: device descriptions and launch in Python, driver and silicon in C."""
