//! From flags to the library's parameters.

/// Applies each flag that was given to the builder method of the same name.
macro_rules! given {
    ($builder:expr, $flags:expr, $($flag:ident),*) => {{
        let builder = $builder;
        $(let builder = match $flags.$flag {
            Some(value) => builder.$flag(value.into()),
            None => builder,
        };)*
        builder
    }};
}

/// Declares the values of a flag, each with the library's value that it stands for.
macro_rules! choices {
    ($name:ident for $type:ty { $($(#[$attribute:meta])* $choice:ident => $value:expr,)* }) => {
        #[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
        enum $name { $($(#[$attribute])* $choice),* }

        impl From<$name> for $type {
            fn from(choice: $name) -> Self {
                match choice { $($name::$choice => $value),* }
            }
        }
    };
}
