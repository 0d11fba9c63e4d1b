//! What a base commit trusts: its policy, its signers, and the policies that it has had.

use std::collections::HashSet;

use gateguard_config::{FILE_NAME, Policy, policy_digest};
use gateguard_git::Oid;
use gateguard_host::text;
use ssh_key::public::KeyData;

use super::Verifier;
use crate::key::parse_signer;
use crate::{Error, Refusal, Result};

pub struct Trust {
    pub base: Oid,
    pub policy: Policy,
    pub signers: Vec<KeyData>,
    digest: String,
    /// Read only if a seal names another policy than the current one.
    earlier_digests: Option<HashSet<String>>,
}

impl Verifier {
    pub(super) fn trust(&mut self, base: &Oid) -> Result<Trust> {
        let text = self.policy_text(base)?;
        let policy =
            Policy::parse(&text).map_err(|cause| Error::Policy { commit: base.short().into(), cause })?;
        let policy = policy.unwrap_or_default();
        let signers = policy.signers.iter().filter_map(|line| parse_signer(line)).collect();
        Ok(Trust { base: base.clone(), policy, signers, digest: policy_digest(&text), earlier_digests: None })
    }

    pub(super) fn has_had(&mut self, trust: &mut Trust, digest: &str) -> Result<bool> {
        if trust.digest != digest && trust.earlier_digests.is_none() {
            let path = format!(":(top,literal){FILE_NAME}");
            let listed = self.git(["rev-list", "--full-history", trust.base.as_str(), "--", &path]).text()?;
            let digests = listed.lines().filter_map(Oid::parse).map(|commit| self.digest_at(&commit));
            trust.earlier_digests = Some(digests.collect::<Result<_>>()?);
        }
        Ok(trust.digest == digest || trust.earlier_digests.iter().any(|digests| digests.contains(digest)))
    }

    /// A policy that can't be read counts as having some, so that the check runs and says what is wrong.
    pub(super) fn has_signers(&mut self, commit: &Oid) -> Result<bool> {
        let policy = Policy::parse(&self.policy_text(commit)?);
        Ok(policy.map_or(true, |policy| policy.is_some_and(|policy| !policy.signers.is_empty())))
    }

    pub(super) fn digest_at(&mut self, commit: &Oid) -> Result<String> {
        Ok(policy_digest(&self.policy_text(commit)?))
    }

    /// Once `head` is a base, a policy that can't be read, or a mistyped key, would block its own repair.
    pub(super) fn breaks_policy(&mut self, trust: &Trust, head: &Oid) -> Result<Option<Refusal>> {
        let fault = match Policy::parse(&self.policy_text(head)?) {
            Err(error) => Some(error.to_string()),
            Ok(policy) => (policy.unwrap_or_default().signers.iter())
                .find(|line| parse_signer(line).is_none() && !trust.policy.signers.contains(line))
                .map(|line| format!("the signer `{}` is no SSH public key", text::clean(line, 40))),
        };
        Ok(fault.map(Refusal::BrokenPolicy))
    }

    fn policy_text(&mut self, commit: &Oid) -> Result<String> {
        let file = self.objects.read(format!("{commit}:{FILE_NAME}"))?.filter(|object| object.kind == "blob");
        Ok(file.map(|file| text::decode(&file.data).into_owned()).unwrap_or_default())
    }
}
