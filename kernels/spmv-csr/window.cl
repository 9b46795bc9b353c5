// The columns that a short key of `segment.cl` reaches from each of its four bases.

#define WINDOW (1u << 14)
