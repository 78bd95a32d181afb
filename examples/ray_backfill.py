"""Scores Parquet files with Ray Data. See docs/guides/deployment.md."""

import argparse

import comity
import pyarrow
import ray


class BatchScorer:
    """Ray creates one in each worker process, so each worker loads the model once."""

    def __init__(self, classifier: comity.Classifier, id_column: str, text_column: str) -> None:
        self.classifier = classifier
        self.id_column = id_column
        self.text_column = text_column

    def __call__(self, batch: pyarrow.Table) -> pyarrow.Table:
        predictions = self.classifier.classify(batch[self.text_column], progress=False)
        return pyarrow.table(
            {
                self.id_column: batch[self.id_column],
                "score": [prediction.score for prediction in predictions],
                "flagged": [prediction.flagged for prediction in predictions],
            }
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", help="A Parquet file, or a directory of them")
    parser.add_argument("output_directory", help="Must not exist")
    parser.add_argument("--model", default="builtin:moderation", help="Must exist on every node")
    parser.add_argument("--id-column", default="id")
    parser.add_argument("--text-column", default="text")
    arguments = parser.parse_args()
    # It is pickled as a name and a content hash, so every worker scores with the same weights.
    classifier = comity.Classifier.load(arguments.model, threads=1)
    columns = [arguments.id_column, arguments.text_column]

    posts = ray.data.read_parquet(arguments.input).select_columns(columns)
    scores = posts.map_batches(
        BatchScorer,
        fn_constructor_args=(classifier, *columns),
        batch_format="pyarrow",
        batch_size=1024,
        num_cpus=1,
    )
    scores.write_parquet(arguments.output_directory, mode=ray.data.SaveMode.ERROR)


if __name__ == "__main__":
    main()
