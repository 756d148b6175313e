use rand::RngExt;
use serde_json::json;
use wideberth_estimator::{SpanScheme, generator};
use wideberth_ssvm::{
    Attribute, Attributes, Fit, Given, PerToken, Predict, SequenceModel, SequenceSvm, Solver,
};
use wideberth_testkit::{Format, Suite, data};

use crate::{RESCALINGS, SOLVERS, assert_close, assert_fails};

type Tag = String;
type Tagger = SequenceModel<Given, Tag>;

const TAGS: [&str; 4] = ["B-X", "I-X", "O", "B-Y"];

fn bio_allows(previous: Option<&Tag>, label: &Tag) -> bool {
    SpanScheme::of(TAGS).allows(previous.map(Tag::as_str), Some(label))
}

/// Sequences of up to `longest` tokens in valid BIO, with attributes that hint at the labels.
fn sample(rows: usize, longest: usize, seed: u64) -> (Vec<Attributes>, Vec<Vec<Tag>>) {
    let mut random = generator(seed);
    let sequence = |_| {
        let (mut tokens, mut tags) = (Attributes::default(), Vec::<Tag>::new());
        for _ in 0..random.random_range(0..=longest) {
            let drawn = random.random_range(0..TAGS.len());
            let tag = if bio_allows(tags.last(), &TAGS[drawn].into()) {
                drawn
            } else {
                0
            };
            tokens.add("hint", tag + random.random_range(0..2));
            tokens.number(random.random_range(0..3), random.random_range(-1.0..2.0));
            tokens.flag("bias");
            tokens.end_token();
            tags.push(TAGS[tag].into());
        }
        (tokens, tags)
    };
    (0..rows).map(sequence).unzip()
}

fn svm() -> SequenceSvm<Given, Tag> {
    SequenceSvm::with_features(Given)
}

fn uneven_loss(truth: &Tag, predicted: &Tag) -> f64 {
    f64::from(truth != predicted) * (0.3 * truth.len() as f64 + 0.45 * f64::from(truth < predicted))
}

/// Every allowed tagging with its score, from the model's public weights alone.
fn all_taggings(model: &Tagger, x: &Attributes) -> Vec<(Vec<Tag>, f64)> {
    let step = |from: Option<&Tag>, to: Option<&Tag>| {
        model
            .transitions()
            .find(|step| (step.0, step.1) == (from, to))
            .map(|step| step.2)
    };
    let weight = |attribute: Attribute, tag| {
        model
            .weights()
            .iter()
            .find(|entry| (entry.0, entry.1) == (attribute, tag))
            .map_or(0.0, |entry| entry.2)
    };
    let mut taggings = vec![(Vec::new(), 0.0)];
    for position in 0..x.len() {
        let mut longer = Vec::new();
        for tag in model.labels() {
            let own: f64 = x
                .token(position)
                .map(|(attribute, value)| value * weight(attribute, tag))
                .sum();
            for (tags, score) in &taggings {
                let tags_and_tag = [tags, std::slice::from_ref(tag)].concat();
                longer.extend(
                    step(tags.last(), Some(tag)).map(|step| (tags_and_tag, score + own + step)),
                );
            }
        }
        taggings = longer;
    }
    taggings
        .iter_mut()
        .for_each(|(tags, score)| *score += step(tags.last(), None).unwrap_or(0.0));
    taggings
}

#[test]
fn both_solvers_conform() {
    for solver in SOLVERS {
        let (x, y) = sample(300, 4, 1);
        let svm = || svm().solver(solver).c(0.01).tol(1e-6);
        Suite::predictor_on(svm(), data::slice(x), y)
            .also_compare(|model, x| {
                Ok(model
                    .n_best(x, 1)?
                    .iter()
                    .map(|best| best[0].score)
                    .collect())
            })
            .bad_parameters([svm().c(f64::NAN), svm().loss(|_, _| -1.0)])
            .run();
    }
}

/// The primal objective sums every example's loss-augmented argmax, at whatever weights a fit stops.
#[test]
fn the_violations_match_brute_force() {
    for seed in 0..24 {
        let (x, y) = sample(10, 5, seed);
        let (rescaling, bio, is_uneven) =
            (RESCALINGS[seed as usize % 2], seed % 4 < 2, seed % 3 > 0);
        let loss = move |a: &Tag, b: &Tag| {
            if is_uneven {
                uneven_loss(a, b)
            } else {
                f64::from(a != b)
            }
        };
        let svm = svm()
            .rescaling(rescaling)
            .bio(bio)
            .loss(loss)
            .solver(SOLVERS[seed as usize / 12]);
        let model = svm.c(0.5).tol(0.0).max_iter(1 + seed).fit(&x, &y).unwrap();
        let slack = |(x, truth): (&Attributes, &Vec<Tag>)| {
            let all = all_taggings(&model, x);
            let true_score = all.iter().find(|(tags, _)| tags == truth).unwrap().1;
            let violation = |(tags, score): &(Vec<Tag>, f64)| {
                rescaling.violation(
                    truth.iter().zip(tags).map(|(a, b)| loss(a, b)).sum(),
                    true_score - score,
                )
            };
            all.iter().map(violation).fold(0.0, f64::max)
        };
        let weights = model
            .weights()
            .iter()
            .map(|entry| entry.2)
            .chain(model.transitions().map(|step| step.2));
        let objective = 0.5 * weights.map(|weight| weight * weight).sum::<f64>()
            + 0.5 * x.iter().zip(&y).map(slack).sum::<f64>();
        assert_close(model.report().objective, objective, 1e-10);
    }
}

#[test]
fn viterbi_and_the_n_best_match_brute_force() {
    for bio in [false, true] {
        let (x, y) = sample(30, 5, 2);
        let model = svm().bio(bio).fit(&x, &y).unwrap();
        let (x, _) = sample(12, 4, 3);
        let (lists, best) = (model.n_best(&x, 100).unwrap(), model.predict(&x).unwrap());
        for ((x, list), best) in x.iter().zip(lists).zip(best) {
            let mut all = all_taggings(&model, x);
            all.sort_by(|a, b| b.1.total_cmp(&a.1));
            assert_eq!((list.len(), &list[0].labels), (all.len().min(100), &best));
            for (rank, found) in list.iter().enumerate() {
                let own = all
                    .iter()
                    .find(|(tags, _)| *tags == found.labels)
                    .unwrap()
                    .1;
                assert!((found.score - all[rank].1).abs() + (found.score - own).abs() < 1e-10);
                assert!(
                    list[..rank]
                        .iter()
                        .all(|earlier| earlier.labels != found.labels)
                );
                let is_valid =
                    (0..x.len()).all(|t| bio_allows(found.labels[..t].last(), &found.labels[t]));
                assert!(is_valid || !bio);
            }
        }
    }
}

#[test]
fn the_solvers_reach_the_same_objective() {
    let (x, y) = sample(40, 8, 4);
    for (rescaling, bio) in [
        (RESCALINGS[0], false),
        (RESCALINGS[0], true),
        (RESCALINGS[1], true),
    ] {
        let [first, second] = SOLVERS.map(|solver| {
            let svm = svm()
                .loss(uneven_loss)
                .rescaling(rescaling)
                .bio(bio)
                .solver(solver);
            svm.c(0.05).tol(1e-6).fit(&x, &y).unwrap()
        });
        assert!(first.report().converged() && second.report().converged());
        assert_close(first.report().objective, second.report().objective, 1e-6);
        assert_close(first.dual_objective(), second.dual_objective(), 1e-6);
    }
}

#[test]
fn many_labels_give_the_same_bits_on_any_threads() {
    let x = Vec::from_iter((0..400).map(|row| [row % 100, row * 7 % 100, row % 13]));
    let y = Vec::from_iter(x.iter().map(|words| words.to_vec()));
    let svm = SequenceSvm::new(|words: &[u32], t, features| features.number(words[t], 1.0)).c(10.0);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.unwrap().install(|| svm.fit(&x, &y).unwrap())
    });
    assert_eq!(one.report(), three.report());
    // The gap of this fit levels off until the solver loosens its anchor.
    assert!(one.report().iterations < 1000);
    assert_eq!(one.predict(&x).unwrap(), y);
}

#[test]
fn a_warm_start_goes_on_where_a_fit_stopped() {
    let (x, y) = sample(60, 8, 5);
    for (solver, rescaling) in [
        (SOLVERS[0], RESCALINGS[0]),
        (SOLVERS[0], RESCALINGS[1]),
        (SOLVERS[1], RESCALINGS[0]),
    ] {
        let svm = || svm().c(0.1).tol(1e-4).solver(solver).rescaling(rescaling);
        let cold = svm().fit(&x, &y).unwrap();
        assert_eq!(
            svm()
                .warm_start(&cold)
                .fit(&x, &y)
                .unwrap()
                .report()
                .iterations,
            1
        );
        let rough = svm()
            .solver(Solver::BlockCoordinate)
            .tol(1e-3)
            .fit(&x, &y)
            .unwrap();
        assert!(
            svm()
                .warm_start(&rough)
                .fit(&x, &y)
                .unwrap()
                .report()
                .iterations
                < cold.report().iterations
        );

        let fewer = svm().c(1.0).tol(0.1).fit(&x[..9], &y[..9]).unwrap();
        let constrained = svm().bio(true).fit(&x, &y).unwrap().report().objective;
        for earlier in [fewer, Format::Json.reload(&cold), cold] {
            assert_close(
                svm()
                    .bio(true)
                    .warm_start(&earlier)
                    .fit(&x, &y)
                    .unwrap()
                    .dual_objective(),
                constrained,
                2e-4,
            );
        }
    }
}

#[test]
fn unseen_attributes_leave_the_transitions_to_decide() {
    let word = |words: &[&str], t: usize, features: &mut Attributes| features.add("word", words[t]);
    let model = SequenceSvm::new(word)
        .fit(&[vec!["a", "b", "c"], vec![]], &[vec![3, 1, 2], vec![]])
        .unwrap();
    let saved: SequenceModel<(), i32> = Format::MessagePack.reload(&model.with_features(()));
    let tagged = saved
        .with_features(PerToken::new(word))
        .predict(&[vec!["x", "y", "z"], vec![]]);
    assert_eq!(tagged.unwrap(), [vec![3, 1, 2], vec![]]);
}

#[test]
fn one_long_sequence_is_fitted_under_both_rescalings() {
    let x = [Vec::from_iter((0..200_u32).map(|t| t * t % 7))];
    let y = [Vec::from_iter(x[0].iter().map(|word| word % 3))];
    for rescaling in RESCALINGS {
        let svm = SequenceSvm::new(|words: &[u32], t, features| features.number(words[t], 1.0));
        let model = svm.rescaling(rescaling).max_iter(200).fit(&x, &y).unwrap();
        assert_eq!(model.predict(&x).unwrap(), y, "{rescaling:?}");
    }
}

#[test]
fn faulty_sequences_are_named() {
    let valued = SequenceSvm::new(|values: &[f64], t, features| features.weighted("v", values[t]));
    let x = [vec![1.0], vec![1.0, 2.0]];
    assert_fails(
        valued.fit(&x, &[vec!["O"], vec!["O"]]),
        "row 1: there are 2 tokens but 1 labels",
    );
    assert_fails(
        valued.fit(&[vec![f64::NAN]], &[vec!["O"]]),
        "row 0: the weight NaN of the attribute \"v\"",
    );
    assert_fails(
        valued.fit(&[vec![1e200, 1.0]], &[vec!["A", "O"]]),
        "overflow",
    );
    assert_fails(valued.fit(&[vec![]], &[vec![]]), "no labels");
    assert_fails(
        valued.bio(true).fit(&x, &[vec!["O"], vec!["B-X", "I-Y"]]),
        "row 1, token 1",
    );
}

#[test]
fn a_damaged_model_is_refused() {
    let (x, y) = sample(20, 4, 6);
    let saved = serde_json::to_value(svm().fit(&x, &y).unwrap()).unwrap();
    let damages = [
        ("/start", json!([0.0])),
        ("/transitions", json!([])),
        ("/weights/labels", json!(["O"])),
        ("/weights/attributes/0", json!("bias")),
        ("/weights/attributes", json!([])),
    ];
    for (place, value) in damages {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(place).unwrap() = value;
        assert!(
            serde_json::from_value::<Tagger>(damaged).is_err(),
            "{place}"
        );
    }
}
