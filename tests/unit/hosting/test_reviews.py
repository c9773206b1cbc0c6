"""Reviews with a verdict and comments on lines, on a real Gitea and with the real gh before a mock."""

from dataclasses import replace

import pytest

from forge_tui.hosting.errors import HostError
from forge_tui.hosting.host import FeedbackKind
from forge_tui.hosting.reviews import PullReview, ReviewVerdict
from forge_tui.pipeline.comments import Comment

pytestmark = pytest.mark.real_hosts


@pytest.fixture(params=["gitea", "github"])
def hosted(request, checkout):
    return request.getfixturevalue(request.param)(checkout)


def test_each_verdict_is_posted_once_with_its_comment_on_its_line(hosted, connect, propose):
    head, host = propose("theirs").commit, connect(hosted)
    reviews = host.reviews(number := hosted.open_pull("theirs"))
    assert not reviews.is_own_pull()
    kinds = (FeedbackKind.REVIEW, FeedbackKind.APPROVAL, FeedbackKind.CHANGES_REQUESTED)
    for verdict, kind in zip(ReviewVerdict, kinds, strict=True):
        review = PullReview(head, "Read.", verdict, (Comment("refunds.py", f"On {verdict}", 1, 1),))
        assert reviews.post(review) == reviews.post(review)
        said = [(it.kind, it.path, it.line, it.text) for it in host.feedback(number)]
        assert said.count((kind, None, None, "Read.")) == 1
        assert said.count((FeedbackKind.LINE, "refunds.py", 1, f"On {verdict}")) == 1
    reviews.post(replace(review, comments=(Comment("refunds.py", "Another", 1, 1),)))
    assert "Another" in [it.text for it in host.feedback(number)]


def test_ones_own_pull_request_is_known_and_a_refused_verdict_leaves_nothing_behind(hosted, connect, propose):
    proposal, host = propose("mine"), connect(hosted)
    reviews = host.reviews(number := host.open_pull(proposal).pull.number)
    assert reviews.is_own_pull()
    review = PullReview(
        proposal.commit, "Good.", ReviewVerdict.APPROVE, (Comment("refunds.py", "Yes", 1, 1),)
    )
    with pytest.raises(HostError, match="own pull") as caught:
        reviews.post(review)
    assert caught.value.status == 422
    reviews.post(replace(review, verdict=ReviewVerdict.COMMENT))
    assert [it.text for it in host.feedback(number)] == ["Good.", "Yes"]
