# Argo CD's health check for Subscriptions, for use with Manual approval. An operator that has reached its pin is
# Healthy although a later InstallPlan waits, so later sync waves go on. docs/recipes.md says how to install it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
  labels:
    app.kubernetes.io/part-of: argocd
data:
  # Argo CD gives a script Lua's string functions only with this.
  resource.customizations.useOpenLibs.operators.coreos.com_Subscription: "true"
  resource.customizations.health.operators.coreos.com_Subscription: |
    local status = obj.status or {}
    local installed, offered = status.installedCSV or "", status.currentCSV or ""
    local pin = (obj.metadata.annotations or {})["olm-repair/approve-up-to"]
    local conditions = {}
    for _, condition in ipairs(status.conditions or {}) do
      if condition.status == "True" then
        conditions[condition.type] = condition
      end
    end
    local waits = offered ~= installed and (conditions.InstallPlanPending or {}).reason == "RequiresApproval"

    local function health(state, message)
      return {status = state, message = message}
    end

    local function described(condition)
      return condition.type .. ": " .. (condition.message or condition.reason or "")
    end

    local function has(text, part)
      return text:find(part, 1, true) ~= nil
    end

    local function ends_with(text, part)
      return text:sub(-#part) == part
    end

    -- The resolver fails while both CSVs of an upgrade exist, and says so until it runs again.
    local function is_from_an_upgrade(message)
      local unreferenced = " exists and is not referenced by a subscription"
      return installed ~= "" and not has(message, " " .. installed .. unreferenced)
        and (has(message, unreferenced) or has(message, 'replacement chains were found in channel ""'))
    end

    -- The numbers that a limit fixes. Nil if it is no limit.
    local function numbers_of(limit)
      for _, form in ipairs({"^(%d+)%.x$", "^(%d+)%.(%d+)%.x$", "^(%d+)%.(%d+)%.(%d+)$", "^(%d+)%.(%d+)%.(%d+)[-+]"}) do
        if limit:find(form) then
          return {limit:match(form)}
        end
      end
      return limit == "latest" and {} or nil
    end

    -- A Subscription has no version, so that is read from the CSV's name. A name without one holds nothing up.
    local function is_below(limit, wanted)
      local running = {installed:match("[.-]v?(%d+)%.(%d+)%.(%d+)")}
      for index, number in ipairs(wanted) do
        if running[index] and tonumber(running[index]) ~= tonumber(number) then
          return tonumber(running[index]) < tonumber(number)
        end
      end
      -- As from 2.0.0-rc.1 to 2.0.0. A CSV's name cannot have a plus sign.
      return #wanted == 3 and ends_with(offered, (limit:gsub("%+", "-")))
    end

    for _, name in ipairs({"InstallPlanFailed", "BundleUnpackFailed", "CatalogSourcesUnhealthy"}) do
      if conditions[name] then
        return health("Degraded", described(conditions[name]))
      end
    end
    -- OLM leaves this condition on a settled Subscription whose old plan was deleted.
    if conditions.InstallPlanMissing and offered ~= installed and not waits then
      return health("Degraded", described(conditions.InstallPlanMissing))
    end
    local failure = conditions.ResolutionFailed
    if failure and not is_from_an_upgrade(failure.message or "") then
      return health("Degraded", described(failure))
    end
    if failure and not waits then
      return health("Progressing", "An upgrade is under way in the namespace. " .. described(failure))
    end

    if waits and installed == "" then
      return health("Progressing", "The first install, of " .. offered .. ", waits for approval")
    end
    if waits and pin then
      local limit = pin:match("^%s*v?(.-)%s*$")
      local wanted = numbers_of(limit)
      if not wanted then
        return health("Degraded", "The annotation olm-repair/approve-up-to is not a version limit: " .. pin)
      end
      if is_below(limit, wanted) then
        return health("Progressing", installed .. " is below the pin " .. limit .. ", and " .. offered .. " waits for approval")
      end
    end
    if waits then
      return health("Healthy", installed .. " is installed, and " .. offered .. " waits for approval")
    end
    if installed == "" or offered ~= installed or conditions.InstallPlanPending then
      return health("Progressing", "OLM is installing " .. (offered ~= "" and offered or obj.spec.name))
    end
    return health("Healthy", installed .. " is installed")
