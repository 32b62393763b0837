"""The Markov-Gibbs appearance model of the lungs, and its energies."""
