"""What every layer uses: errors, element types, devices and options."""
