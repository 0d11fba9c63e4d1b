//! The settings of the gate and the policy of the boundary.
