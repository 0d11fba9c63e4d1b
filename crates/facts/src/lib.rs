//! What code says about itself: change profiles, importers and data shapes.
