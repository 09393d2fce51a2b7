"""The model contract, and the driver that runs any model."""
