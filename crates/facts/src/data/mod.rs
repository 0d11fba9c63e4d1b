//! The shape of a data file, without any of its values.

#[derive(Clone, Debug, serde::Serialize)]
pub struct DataShape {
    pub path: String,
}

/// One line that starts with the path.
impl std::fmt::Display for DataShape {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.path)
    }
}
