//! The optimiser's tests: random functions against the interpreter, and the code that chosen ones become.

mod generator;
mod kernels;
mod random;
mod rules;
