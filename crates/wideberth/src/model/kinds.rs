//! Every kind of model that a file can hold. The list is at the end.

use serde::{Deserialize, Deserializer, Serialize};
use wideberth_estimator::FitReport;

use super::roles;

/// Defines [`Predictor`] from lines `"feature" Variant(module::Type) as Role, report;`.
///
/// The variant's name in kebab case is its lasting name in a file. `Role` is one of [`roles`].
/// `report` is there if the type has that method. A type written `Type<Class>` may have any
/// printable labels, and needs a method `map_labels`. Their order may then differ from that of
/// `Class`, so loading must not demand sorted labels.
macro_rules! kinds {
    ($(
        $feature:literal $kind:ident($module:ident::$model:ident $(<$class:ident>)?)
        as $role:ident $(, $report:ident)?;
    )*) => {
        /// A fitted model of any kind, without its preprocessing.
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        #[non_exhaustive]
        #[allow(clippy::large_enum_variant, reason = "a program holds few models")]
        pub enum Predictor {$(
            #[cfg(feature = $feature)]
            #[doc = concat!("A fitted [`", stringify!($model), "`](crate::", stringify!($module), "::", stringify!($model), ").")]
            $kind(crate::$module::$model $(<wideberth_io::$class>)?),
        )*}

        impl Predictor {
            pub(super) fn role(&self) -> Box<dyn roles::Role + '_> {
                match *self {$(
                    #[cfg(feature = $feature)]
                    Self::$kind(ref model) => Box::new(roles::$role(model)),
                )*}
            }

            fn variant(&self) -> &'static str {
                match *self {$(
                    #[cfg(feature = $feature)]
                    Self::$kind(_) => stringify!($kind),
                )*}
            }

            pub(super) fn report(&self) -> Option<FitReport> {
                match *self {$(
                    #[cfg(feature = $feature)]
                    Self::$kind(ref _model) => None $(.or(Option::<FitReport>::from(_model.$report())))?,
                )*}
            }
        }

        $(
            #[cfg(feature = $feature)]
            kinds!(@convert $kind, $module::$model $(<$class>)?);
        )*
    };
    (@convert $kind:ident, $module:ident::$model:ident) => {
        impl super::IntoModel for crate::$module::$model {
            fn into_model(self) -> super::Model {
                Predictor::$kind(self).into_model()
            }
        }
    };
    (@convert $kind:ident, $module:ident::$model:ident<$class:ident>) => {
        impl<L: wideberth_estimator::Label + std::fmt::Display> super::IntoModel
            for crate::$module::$model<L>
        {
            fn into_model(self) -> super::Model {
                Predictor::$kind(self.map_labels(|label| label.to_string().into())).into_model()
            }
        }
    };
}

impl Predictor {
    /// The name of the kind in a file, such as `one-class`.
    pub fn name(&self) -> String {
        let mut name = String::new();
        for letter in self.variant().chars() {
            name.extend((letter.is_uppercase() && !name.is_empty()).then_some('-'));
            name.push(letter.to_ascii_lowercase());
        }
        name
    }

    pub(super) fn load<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer).map(Self::with_exact_tags)
    }

    /// Labels pass through their text, after which a tagger's `1.1` would equal its `1.10`.
    #[allow(unreachable_patterns, reason = "without any family there is no model")]
    pub(super) fn with_exact_tags(self) -> Self {
        #[cfg(feature = "ssvm")]
        let exact = |label: wideberth_io::Class| wideberth_io::Class::tag(label.as_str());
        match self {
            #[cfg(feature = "ssvm")]
            Self::TemplateTagger(model) => Self::TemplateTagger(model.map_labels(exact)),
            #[cfg(feature = "ssvm")]
            Self::AttributeTagger(model) => Self::AttributeTagger(model.map_labels(exact)),
            other => other,
        }
    }
}

kinds! {
    "svm" Svc(svm::SvcModel<Class>) as Classifier, report;
    "svm" Svr(svm::SvrModel) as Regressor, report;
    "svm" OneClass(svm::OneClassModel) as Detector, report;
    "svm" LinearSvc(svm::LinearSvcModel<Class>) as Classifier, report;
    "svm" LinearSvr(svm::LinearSvrModel) as Regressor, report;
    "classify" KnnClassifier(classify::KNeighborsClassifierModel<Class>) as Classifier;
    "classify" KnnRegressor(classify::KNeighborsRegressorModel) as Regressor;
    "classify" GaussianNb(classify::GaussianNbModel<Class>) as Classifier;
    "classify" CountsNb(classify::CountsNbModel<Class>) as Classifier;
    "classify" Lda(classify::LdaModel<Class>) as Classifier;
    "classify" Qda(classify::QdaModel<Class>) as Classifier;
    "classify" Lvq(classify::LvqModel<Class>) as Classifier, report;
    "tree" TreeClassifier(tree::TreeClassifierModel<Class>) as Classifier;
    "tree" TreeRegressor(tree::TreeRegressorModel) as Regressor;
    "neural" Perceptron(neural::PerceptronModel<Class>) as Classifier, report;
    "neural" MlpClassifier(neural::MlpClassifierModel<Class>) as Classifier, report;
    "neural" MlpRegressor(neural::MlpRegressorModel) as Regressor, report;
    "cluster" Kmeans(cluster::KMeansModel) as Clusterer, report;
    "cluster" FuzzyCmeans(cluster::FuzzyCMeansModel) as Clusterer, report;
    "cluster" Gmm(cluster::GaussianMixtureModel) as Clusterer, report;
    "cluster" Hierarchical(cluster::HierarchicalModel) as Clusterer;
    "cluster" Dbscan(cluster::DbscanModel) as Clusterer;
    "cluster" Optics(cluster::OpticsModel) as Clusterer;
    "ssvm" MulticlassSsvm(ssvm::MatrixModel<Class>) as Classifier, report;
    "ssvm" TemplateTagger(ssvm::TemplateTagger<Class>) as Tagger, report;
    "ssvm" AttributeTagger(ssvm::AttributeTagger<Class>) as Tagger, report;
    "regression" Ols(regression::OlsModel) as Regressor;
    "regression" Linear(regression::LinearModel) as Regressor, report;
    "regression" Bayesian(regression::BayesianModel) as Regressor, report;
    "regression" Stepwise(regression::StepwiseModel) as Regressor;
    "regression" Mars(regression::MarsModel) as Regressor;
    "regression" Loess(regression::LoessModel) as Regressor;
    "regression" Logistic(regression::LogisticModel<Class>) as Classifier, report;
}
