"""One module per recipe. Its file name is the name that a study asks for."""
