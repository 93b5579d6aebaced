"""Operations that coordinate the core and the features, each as a function that reads in order."""
