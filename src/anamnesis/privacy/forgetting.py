"""The commands that forget a whole subject, and bring it back."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from anamnesis import times
from anamnesis.claims import Claim
from anamnesis.ledger import corrections
from anamnesis.ledger.reviser import Edit
from anamnesis.privacy.echoes import Wording, echoes_in
from anamnesis.query.about import Topic, speaking_of
from anamnesis.records import About
from anamnesis.store import subjects
from anamnesis.store.subjects import Subject


@dataclass(frozen=True)
class ForgetSubject:
    """`keep` holds the ids of beliefs and messages that the person leaves out."""

    topic: Topic
    keep: Collection[str]

    def apply(self, edit: Edit) -> About:
        topic, ledger = self.topic, edit.ledger
        said, of_namesakes = speaking_of(edit.write, topic)
        wanted = [b for b in topic.beliefs if b.id not in self.keep and b.id in ledger.claims]
        kept = {
            claim.message_id
            for i in self.keep
            if i in ledger.claims
            for claim in ledger.mentions(i)
        }
        kept |= {*self.keep, *of_namesakes}
        names = (topic.subject, *topic.phrases)
        if wanted or said:
            subjects.put(edit.write, Subject("forgotten", names, times.now(), tuple(sorted(kept))))
        edit.write.audit("forget_subject")
        for belief in wanted:
            if not ledger.is_forgotten(belief_id := ledger.belief_id(belief.id)):
                corrections.Forget(belief_id).apply(edit)
        return About(topic.subject, topic.entities, wanted, [m for m in said if m.id not in kept])


@dataclass(frozen=True)
class RestoreSubject:
    """What had been forgotten by itself before the subject was stays forgotten."""

    topic: Topic

    def apply(self, edit: Edit) -> About:
        topic, ledger = self.topic, edit.ledger
        found = matching(subjects.every(edit.write), topic)
        subjects.remove(edit.write, found)
        edit.write.audit("restore_subject")
        since, restored = min((each.at for each in found), default=None), []
        for belief in (each for each in topic.beliefs if each.id in ledger.claims):
            last = ledger.last_decision(ledger.mentions(belief.id), "forget", "unforget")
            if last and last.kind == "forget" and (since is None or last.at >= since):
                corrections.Restore(belief.id).apply(edit)
                restored.append(belief)
        return About(topic.subject, topic.entities, restored, speaking_of(edit.write, topic)[0])


def matching(said: Iterable[Subject], topic: Topic) -> list[Subject]:
    """It may be restored under another of its names."""
    names = {each.casefold() for each in (topic.subject, *topic.phrases)}
    forgotten = (each for each in said if each.kind == "forgotten")
    return [each for each in forgotten if names & set(map(str.casefold, each.names))]


def forget_again(edit: Edit, drawn: Collection[Claim]) -> None:
    """A later import or reading can find more that was said before a subject was forgotten."""
    said = subjects.every(edit.write) if drawn else []
    for subject in (each for each in said if each.kind == "forgotten"):
        wordings = [Wording.of_phrase(each) for each in subject.names[1:]]
        for claim in drawn:
            is_covered = claim.at <= subject.at and claim.message_id not in subject.kept
            is_new = claim.id in edit.ledger.claims and claim.id not in edit.ledger.merged
            if is_covered and is_new and echoes_in(claim.statement.text, wordings):
                corrections.Forget(claim.id).apply(edit)
