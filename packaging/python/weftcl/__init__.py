"""WeftCL's library and command. PyOpenCL finds the library by itself, so programs need not import this."""
