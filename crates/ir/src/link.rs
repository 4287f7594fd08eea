//! Joins modules.
