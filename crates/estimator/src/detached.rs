/// Stands for the closure of a model that was just loaded, since no closure can be saved.
#[derive(Debug, Clone, Copy)]
pub struct Detached;
