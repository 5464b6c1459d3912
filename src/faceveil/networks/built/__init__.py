"""The architectures of the networks that faceveil trains. Pictures are N x 3 x H x W in -1..1."""
