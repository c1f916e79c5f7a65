"""The speed of every command and function, each as a ratio to a floor or a peer in the same run."""
