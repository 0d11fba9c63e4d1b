//! Throwaway repositories and a scripted agent for tests.
