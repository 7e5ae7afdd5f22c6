"""The passes that finish what clang makes of a C++ source, before a back end gets it."""
