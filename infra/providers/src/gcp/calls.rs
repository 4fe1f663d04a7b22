//! The one call that brings a part nearer to its goal. No I/O.

use http::Method;
use serde_json::json;

use super::{
    access::Service::{Iam, Storage},
    client::Call,
    design::{Design, Live, Part},
    names::PROVIDER_ID,
    settings,
};
use crate::Result;

impl Design<'_> {
    /// A call on the part's resource. `verb` ends the name of its permission.
    pub fn call(&self, part: Part, method: Method, suffix: &str, verb: &str) -> Call {
        let (service, path, collection) = match part {
            Part::Pool => (Iam, self.names.pool(), "iam.workloadIdentityPools"),
            Part::Provider => (Iam, self.names.provider(), "iam.workloadIdentityPoolProviders"),
            Part::Account | Part::Trust => (Iam, self.names.account(), "iam.serviceAccounts"),
            Part::Bucket | Part::BucketRole => {
                (Storage, format!("b/{}", self.names.bucket), "storage.buckets")
            }
        };
        Call::new(service, method, path + suffix, format!("{collection}.{verb}"))
    }

    /// `None` for a binding, which can only wait for what it is on.
    pub fn creation(&self, part: Part) -> Result<Option<Call>> {
        let (names, mut body) = (&self.names, self.body(part));
        let path = match part {
            Part::Pool => format!("{}?workloadIdentityPoolId={}", names.pools(), names.id),
            Part::Provider => {
                format!("{}/providers?workloadIdentityPoolProviderId={PROVIDER_ID}", names.pool())
            }
            Part::Account => {
                body = json!({ "accountId": names.id, "serviceAccount": body });
                names.accounts()
            }
            Part::Bucket => {
                body["name"] = names.bucket.as_str().into();
                body["location"] = settings::location(self.context.config)?.into();
                format!("b?project={}", names.project)
            }
            Part::Trust | Part::BucketRole => return Ok(None),
        };
        Ok(Some(Call { path, ..self.call(part, Method::POST, "", "create").with(body) }))
    }

    /// For a part that differs from its design.
    pub fn repair(&self, part: Part, live: &Live) -> Call {
        let call = |method, suffix, verb, body| self.call(part, method, suffix, verb).with(body);
        let body = self.grant(part).map_or_else(|| self.body(part), |grant| grant.put_in(&live.resource));
        if let Some(rival) = live.rivals.first() {
            let path = format!("{}/providers/{rival}?updateMask=disabled", self.names.pool());
            return Call {
                path,
                ..self.call(Part::Provider, Method::PATCH, "", "update").with(json!({ "disabled": true }))
            };
        }
        match part {
            Part::Pool | Part::Provider if live.is_deleted() => {
                call(Method::POST, ":undelete", "undelete", json!({}))
            }
            Part::Pool => call(Method::PATCH, "?updateMask=description,disabled", "update", body),
            Part::Provider => {
                let mask = "?updateMask=description,disabled,attributeMapping,attributeCondition,oidc";
                call(Method::PATCH, mask, "update", body)
            }
            Part::Account if self.is_ours(part, live) => call(Method::POST, ":enable", "enable", json!({})),
            Part::Account => call(
                Method::PATCH,
                "",
                "update",
                json!({ "serviceAccount": body, "updateMask": "description" }),
            ),
            Part::Trust => call(Method::POST, ":setIamPolicy", "setIamPolicy", json!({ "policy": body })),
            Part::Bucket => call(Method::PATCH, "", "update", body),
            Part::BucketRole => call(Method::PUT, "/iam", "setIamPolicy", body),
        }
    }
}
