"""Facts about AMD's GPUs, and the occupancy that follows from them."""
