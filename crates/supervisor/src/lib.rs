//! The process between runcode and each program that it runs.
