"""Write down what happened in a browser, as plain data. What it meant is for `iris.inference` to say."""
