"""What every layer of the laboratory may use: checks, arithmetic and printing."""
